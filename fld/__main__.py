"""`fld COMMAND` is `python -m fld.COMMAND`."""

import os
import sys
from importlib import import_module

COMMANDS = {
    "train": "train a model, or sweep settings with -m",
    "probe": "fit classical classifiers on fixed features",
    "evaluate": "score data with a trained run",
    "calibrate": "refit a run's threshold on new images, into a new run",
    "audit": "look for copies, leaks and shortcuts in a data set",
    "measure": "compute error rates from score files",
    "report": "build one HTML report over launches",
    "dashboard": "save a view of a launch in W&B",
    "explain": "draw what a run looks at in its worst errors",
    "stress": "measure error rates under capture changes",
    "export": "write a run as one ONNX file",
    "card": "describe a run on one page, for a reviewer or a test lab",
    "predict": "score images with a run or an ONNX file",
    "synthesize": "write synthetic prints in a real data set's layout",
    "doctor": "check that this machine is ready",
}


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if name == "-sc":  # a shell asks for completions
        _complete(os.environ.get("COMP_LINE", "fld train "))
        return
    if name in COMMANDS:
        sys.path.append("")  # as under `python -m`, a `_target_` may lie in the current folder
        import_module(f"fld.{name}").main(sys.argv[2:])
        return
    usage = "usage: fld COMMAND [--help]\n\n" + "\n".join(f"  {name:<11} {text}" for name, text in COMMANDS.items())
    if name not in ("-h", "--help"):
        sys.exit(f"error: no command '{name}'\n{usage}")
    print(usage)


def _complete(line: str) -> None:
    _, name, *rest = [*line.split(" "), ""]
    if len(rest) <= 1:
        print(*(command for command in COMMANDS if command.startswith(name)))
    elif name in ("train", "probe", "evaluate", "calibrate", "audit"):
        import_module(f"fld.{name}").main(sys.argv[1:])


if __name__ == "__main__":
    main()
