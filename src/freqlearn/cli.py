"""The ``freqlearn`` command. Its imports are lazy, so that --help is instant."""

import argparse
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from freqlearn.site import BuildError
from freqlearn.wording import for_command_line
lazy from freqlearn.model_files import find_models
lazy from freqlearn.reading.meaning import Meaning
lazy from freqlearn.reading.reader import read
lazy from freqlearn.report.outputs import check_folder, result_files
lazy from freqlearn.report.writing import write_report
lazy from freqlearn.site.build import build, find_project
lazy from freqlearn.site.copies import init
lazy from freqlearn.site.lab import open_lab
lazy from freqlearn.studies import downloads, is_simulated
lazy from freqlearn.studies.stored import REMAKE_VARIABLE

_TAKE_CODES = ("--options", "--positions", "--no-answer")


def main(arguments: list[str] | None = None) -> int:
    """Run a subcommand and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(
        _with_codes_attached(sys.argv[1:] if arguments is None else arguments)
    )
    try:
        with for_command_line():
            options.run(options)
    except (BuildError, OSError, ValueError) as error:  # the library's word for bad input
        print(f"freqlearn: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("freqlearn: Interrupted.", file=sys.stderr)
        return 130
    return 0


def _with_codes_attached(arguments: list[str]) -> list[str]:
    """argparse would take the codes in ``--no-answer -1,99`` for another option."""
    joined: list[str] = []
    for each in arguments:
        if joined and joined[-1] in _TAKE_CODES and not each.startswith("--"):
            joined[-1] += f"={each}"
        else:
            joined.append(each)
    return joined


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="freqlearn", description="Rerun the book, or fit its learning models to your data."
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    build = command("build", "Run the chapters and write the website to _build/html.")
    build.set_defaults(run=_build)
    build.add_argument(
        "chapters",
        nargs="*",
        metavar="CHAPTER",
        help="run only these chapters or parts, such as primer; the rest keep their stored outputs",
    )
    build.add_argument("--no-execute", action="store_true", help="use the stored outputs")
    build.add_argument("--simulated", action="store_true", help="run on a simulated cohort")
    build.add_argument("--update", action="store_true", help="store the new outputs in book/")
    build.add_argument("--remake", action="store_true", help="rerun the stored simulations too")

    fit = command("fit", "Fit learning models to your own data, and write a report.")
    fit.set_defaults(run=_fit)
    add = fit.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="CSV, TSV or .xlsx files, or folders")
    add(
        "--models",
        type=_list,
        default="delta,decay",
        help="by name, such as delta_lapse, or as FILE.py or FILE.py:NAME (default: %(default)s)",
    )
    add("--out", type=Path, default="results", metavar="DIR", help="(default: %(default)s)")
    add("--overwrite", action="store_true", help="replace earlier results in DIR")
    add(
        "--hierarchical", action="store_true", help="add intervals, shrinkage and group differences"
    )

    def several(name: str, kind: Callable[[str], list[Any]], metavar: str, summary: str) -> None:
        add(name, type=kind, action="extend", default=[], metavar=metavar, help=summary)

    several(
        "--columns",
        _roles,
        "ROLE=NAME,...",
        "your names for participant, condition, group, trial, learning_block, options, on_screen, "
        "choice, reward and forgone, as in participant=subject,options=left+right",
    )
    several("--options", _list, "A,B,...", "all the options, if no column holds each offer")
    several("--positions", _list, "KEY,...", "choices that mean an offer's first, second... place")
    several("--no-answer", _list, "CODE,...", "choices that mean none")
    rows = "COLUMN[=VALUE+...]"
    several("--rows", _rows, rows, "only rows with a value, or one of these, there are trials")
    several("--unseen", _rows, rows, "on such rows the logged reward was not shown")
    add(
        "--unit",
        type=float,
        help="the amount that counts as a reward of 1 (default: a power of ten)",
    )
    add("--decimal", choices=".,", metavar="MARK", help=". or , if 1,250 could mean either")
    add("--encoding", default="utf-8", help="of text files (default: %(default)s)")
    add("--effort", type=float, default=1, help="how long to search, as a multiple of the default")

    lab = command("lab", "Open the chapters in JupyterLab.")
    lab.set_defaults(run=_lab)
    lab.add_argument("more", nargs="*", metavar="OPTION", help="for JupyterLab, after --")

    command("data", "Download and verify the papers' data.").set_defaults(run=_data)

    init = command("init", "Copy the book to a folder of your own.")
    init.set_defaults(run=_init)
    init.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    init.add_argument("--student", action="store_true", help="leave out the solutions")
    return parser


def _list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _roles(text: str) -> list[tuple[str, list[str]]]:
    pairs = [item.partition("=") for item in _list(text)]
    if not all(equals for _, equals, _ in pairs):
        raise argparse.ArgumentTypeError("write ROLE=NAME, as in participant=subject")
    return [(role, names.split("+") if names else []) for role, _, names in pairs]


def _rows(text: str) -> list[tuple[str, list[str]]]:
    pairs = [item.partition("=") for item in _list(text)]
    return [(column, values.split("+") if equals else ["*"]) for column, equals, values in pairs]


def _once_each(pairs: list[tuple[str, list[str]]], option: str) -> dict[str, list[str]]:
    names = [name.casefold() for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{option} names {twice[0]} twice. Give it once, joining several with +.")
    return dict(pairs)


def _fit(options: argparse.Namespace) -> None:
    models = find_models(options.models)
    meaning = Meaning.of(
        _once_each(options.columns, "--columns"),
        options.options,
        options.positions,
        options.no_answer,
        _once_each(options.rows, "--rows"),
        _once_each(options.unseen, "--unseen"),
        options.decimal,
        options.encoding,
        keep_sides=any("position" in model.reads for model in models),
    )
    names = result_files(options.hierarchical)
    check_folder(options.out, names, options.overwrite, filter(Path.is_file, options.files))
    trials, notes, files, origins = read(options.files, meaning)
    check_folder(options.out, names, options.overwrite, files)
    people, unanswered = trials["participant"].nunique(), trials["choice"].isna().sum()
    print(f"Participants: {people:,}. Trials: {len(trials):,} ({unanswered:,} unanswered).")
    notes += write_report(
        trials,
        models,
        options.out,
        hierarchical=options.hierarchical,
        unit=options.unit,
        effort=options.effort,
        notes=notes,
        origins=origins,
        overwrite=options.overwrite,
    )
    for note in notes:
        print(f"Note: {note}")
    print(f"Wrote {', '.join(names)} to {options.out}")


def _build(options: argparse.Namespace) -> None:
    if options.remake:
        os.environ[REMAKE_VARIABLE] = "1"
    build(
        find_project(Path.cwd()),
        options.chapters,
        execute=not options.no_execute,
        simulated=options.simulated or is_simulated(),
        update=options.update,
    )


def _lab(options: argparse.Namespace) -> None:
    open_lab(find_project(Path.cwd()), options.more)


def _data(options: argparse.Namespace) -> None:
    for name in downloads.SOURCES:
        print(f"Verified {downloads.fetch(name)}")


def _init(options: argparse.Namespace) -> None:
    init(options.folder, student=options.student)
    print(f"The book is in {options.folder}. There, run `freqlearn lab` or `freqlearn build`.")
