"""Check that this machine is ready to train. Nothing private is printed, so the output can go into a bug report."""

import argparse
import sys

from fld.errors import short_errors


def main(argv: list[str]) -> None:
    argparse.ArgumentParser("fld doctor", description=__doc__).parse_args(argv)
    with short_errors():
        from fld.jobs.machine_checks import check_machine
        from fld.jobs.rehearsal import rehearse

        failed = []
        for checks in (check_machine(), rehearse()):
            for check in checks:
                print(check, flush=True)
                if check.status == "FAILED":
                    failed.append(check.topic)
    if failed:
        sys.exit(f"error: this machine is not ready: see {', '.join(failed)}")
    print("This machine is ready.")


if __name__ == "__main__":
    main(sys.argv[1:])
