from argparse import Namespace
from collections import Counter

from skyprint.cli.arguments import Commands, add_command, add_data
from skyprint.errors import SkyprintError


def register(commands: Commands) -> None:
    add_data(add_command(commands, "check", "list what is wrong with a data set", run))


def run(args: Namespace) -> None:
    from skyprint.cli.tables import print_table
    from skyprint.data.labels.names import PointNames
    from skyprint.data.points import POINTS, is_known
    from skyprint.data.reading import Reading
    from skyprint.data.survey import survey

    found = survey(args.data, PointNames(args.points), Reading(args.bands, args.range))
    parts, problems = found.parts, found.problems
    counts = {part: Counter(sample.label for sample in samples) for part, samples in parts.items()}
    labels = sorted(set().union(*counts.values()))
    print_table(["class", *parts], ([label or "(none)", *(own[label] for own in counts.values())] for label in labels))

    known = {sample: is_known(sample.points) for samples in parts.values() for sample in samples}
    if pointed := {sample: own for sample, own in known.items() if own.any()}:
        problems.notes.append(f"{len(pointed)} of {len(known)} aircraft have points.")
        usual = [any(own[i] for own in pointed.values()) for i in range(len(POINTS))]
        for sample, own in known.items():
            missing = [name for name, has, is_usual in zip(POINTS, own, usual, strict=True) if is_usual and not has]
            if missing:
                what = f"no {' or '.join(missing)}" if own.any() else "no points"
                problems.warnings.append(f"{sample.name} has {what}. The classifier will train on detected ones.")
    print()
    for kind, messages in (("error", problems.errors), ("warning", problems.warnings), ("note", problems.notes)):
        for message in dict.fromkeys(messages):
            print(f"{kind}: {message}")
    if problems.errors or problems.warnings:
        errors, warnings = len(set(problems.errors)), len(set(problems.warnings))
        raise SkyprintError(f"{args.data} has {errors} errors, which stop a training, and {warnings} warnings.")
    print("No problems found.")
