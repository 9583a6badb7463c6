"""Draw what a run looks at, for its worst errors or for given images, into a local page."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from fld.console import progress, say
from fld.errors import InputError, short_errors
from fld.files import PRIVATE
from fld.inference.pictures import each_picture
from fld.outputs import Output
from fld.runs.formats import find_model

if TYPE_CHECKING:
    import pandas as pd

MAX_IMAGES = 200


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld explain", description=__doc__)
    parser.add_argument("run", help="a run folder or its model.ckpt")
    parser.add_argument("images", nargs="*", help="images or folders; default: the run's worst errors")
    parser.add_argument("--count", type=int, default=6, help="errors to draw of each class (default: 6)")
    parser.add_argument("--dpi", type=float, help="of images that are not the run's; default: their own tag, or 500")
    parser.add_argument("--data-root", type=Path, help="where the run's images are now, if they have moved")
    parser.add_argument("--output", "-o", type=Path, help="default: explain.html in the run folder")
    arguments = parser.parse_intermixed_args(argv)
    with short_errors():
        checkpoint = find_model(arguments.run)
        given = [str(path) for path in each_picture(arguments.images)]
        if arguments.images and not given:
            raise InputError(f"no images in {', '.join(arguments.images)}")
        if given and arguments.data_root:
            raise InputError("--data-root finds the run's own images: name images or pass it, not both")
        if arguments.dpi and not given:
            raise InputError("--dpi is for images that you name: the run knows its own")
        if not 0 < (len(given) or 2 * arguments.count) <= MAX_IMAGES:
            raise InputError(f"a page holds from 1 to {MAX_IMAGES} images")
        path = arguments.output or checkpoint.with_name("explain.html")
        if path.suffix != ".html":
            raise InputError(f"--output must end in .html, not {path.name}")
        output = Output(path, is_named=bool(arguments.output), inputs=[checkpoint, *given])

        samples = _scored_samples(checkpoint.parent, arguments.data_root)
        if samples is None and not given:
            raise InputError(f"{checkpoint} is not in its run folder, so its errors are unknown: name images")
        say(f"Explaining {checkpoint} ...")
        _write_page(checkpoint, samples, given, arguments, output)


def _scored_samples(folder: Path, data_root: Path | None) -> "pd.DataFrame | None":
    from fld.runs.folder import RunFolder

    if not all((folder / name).exists() for name in ("scores.csv", "images.csv")):
        return None
    run = RunFolder(folder)
    samples, scores = run.samples(), run.scores().drop_duplicates("path").set_index("path")
    # Under cv, images that are listed for training have validation scores.
    scored = samples.assign(score=samples.path.map(scores.score), split=samples.path.map(scores.split))
    return scored.assign(path=run.located(data_root).path)


def _write_page(
    checkpoint: Path, samples: "pd.DataFrame | None", given: list[str], arguments: argparse.Namespace, output: Output
) -> None:
    from fld.inference.checkpoint import TrainedModel
    from fld.inference.explanations import Explainer, Section, worst_cases
    from fld.reporting.page import render
    from fld.reporting.panels import colour_bar

    model = TrainedModel.load(checkpoint)
    sections = [Section("Images", given)] if given else worst_cases(samples, model.threshold, arguments.count)
    paths = [path for section in sections for path in section.paths]
    if not given and (missing := [path for path in paths if not Path(path).exists()]):
        raise InputError(f"{missing[0]} is gone: if the images have moved, pass --data-root FOLDER")
    explainer = Explainer(model, samples, arguments.dpi)
    cases = {path: explainer.explain(path) for path in progress(paths, "Drawing")}
    page = render(
        "explain.html",
        name=checkpoint.parent.name,
        threshold=model.threshold,
        is_synthetic=model.is_synthetic,
        sections=sections,
        cases=cases,
        colour_bar=colour_bar,
    )
    output.write_text(page, PRIVATE)
    print(f"Wrote {output.path}")
    if failed := [case for case in cases.values() if not case.panels]:
        raise InputError(f"{len(failed)} images could not be explained, such as {failed[0].path} ({failed[0].summary})")


if __name__ == "__main__":
    main(sys.argv[1:])
