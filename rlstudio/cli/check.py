"""`rlstudio check FOLDER`"""

import argparse
import csv
import io
import sys
from pathlib import Path

from tqdm import tqdm

from rlstudio.cli.options import add_environment_file, add_json, load_environment_files, print_json
from rlstudio.errors import InputError
from rlstudio.storage.files import require_writable, write_bytes


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="holds the hand-ins, in any subfolders")
    parser.add_argument(
        "--lesson", help="the lesson to mark against; by default, those in the folder or built in"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE.csv", help="by default FOLDER/results.csv"
    )
    add_environment_file(parser)
    add_json(parser)


def perform(args: argparse.Namespace) -> None:
    from rlstudio.engine.summary import strict
    from rlstudio.exports.data import text_cell
    from rlstudio.lessons.files import open_lesson
    from rlstudio.lessons.marking import hand_ins_in, mark_file, teachers_lessons
    from rlstudio.lessons.results import notes_of, results_data, results_table

    paths, out = hand_ins_in(args.folder), args.out or args.folder / "results.csv"
    if out.suffix.lower() != ".csv":
        raise InputError(f"the table is a .csv file, and {out.name} is not")
    require_writable(out)
    load_environment_files(args)
    named = open_lesson(args.lesson)[0] if args.lesson else None
    lessons = {named.title: named} if named else teachers_lessons(args.folder)
    results = [
        mark_file(path, path.relative_to(args.folder).as_posix(), lessons, only=bool(named))
        for path in tqdm(paths, unit="hand-in", leave=False, disable=None)
    ]
    text = io.StringIO()
    csv.writer(text).writerows(
        [text_cell(cell) if isinstance(cell, str) else cell for cell in row]
        for row in results_table(results)
    )
    write_bytes(out, text.getvalue().encode("utf-8-sig", "replace"))
    if args.json:
        print_json(strict(results_data(results)))
    else:
        for each in results:
            score = "unread" if each.error else f"{each.right}/{each.out_of}"
            line = "  ".join(filter(None, [f"{score:>6}", each.file, each.student, notes_of(each)]))
            print("".join(letter if letter.isprintable() else " " for letter in line))
    print(f"Wrote {out}", file=sys.stderr)
