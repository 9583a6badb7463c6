"""Draw what a run looks at, for its worst errors or for given images, into a local page."""

import argparse
import sys
from pathlib import Path

from fld.console import progress, say
from fld.errors import InputError, short_errors
from fld.files import PRIVATE, write_text
from fld.inference.detector import each_picture
from fld.runs.formats import find_model

MAX_IMAGES = 200


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld explain", description=__doc__)
    parser.add_argument("run", help="a run folder or its model.ckpt")
    parser.add_argument("images", nargs="*", help="images or folders; default: the run's worst errors")
    parser.add_argument("--count", type=int, default=6, help="errors to show of each class (default: 6)")
    parser.add_argument("--output", "-o", type=Path, help="default: explain.html in the run folder")
    arguments = parser.parse_intermixed_args(argv)
    with short_errors():
        checkpoint = find_model(arguments.run)
        output = arguments.output or checkpoint.with_name("explain.html")
        given = [str(path) for path in each_picture(arguments.images)]
        if arguments.images and not given:
            raise InputError(f"no images in {', '.join(arguments.images)}")
        if not 0 < (len(given) or 2 * arguments.count) <= MAX_IMAGES:
            raise InputError(f"a page holds from 1 to {MAX_IMAGES} images")
        if output.suffix != ".html":
            raise InputError(f"--output must end in .html, not {output.name}")
        say(f"Explaining {checkpoint} ...")
        from fld.inference.checkpoint import TrainedModel
        from fld.inference.explanations import explain, worst_cases
        from fld.reporting.page import render

        model = TrainedModel.load(checkpoint)
        paths = {"Images": given} if given else worst_cases(checkpoint.parent, model.threshold, arguments.count)
        sections = {
            title: [explain(model, path) for path in progress(each, "Drawing")] for title, each in paths.items()
        }
        page = render(
            "explain.html",
            name=checkpoint.parent.name,
            threshold=model.threshold,
            is_synthetic=model.is_synthetic,
            sections=sections,
        )
        write_text(output, page, PRIVATE)
        print(f"Wrote {output}")
        if failed := [case for cases in sections.values() for case in cases if not case["panels"]]:
            raise InputError(
                f"{len(failed)} images could not be explained, such as {failed[0]['path']} ({failed[0]['summary']})"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
