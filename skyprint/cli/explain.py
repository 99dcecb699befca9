from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_device, add_model, add_reading, use_options


def register(commands: Commands) -> None:
    parser = add_command(commands, "explain", "show what an aircraft's type was read from", run)
    add_model(parser)
    parser.add_argument("image", type=Path, metavar="IMAGE", help="one chip")
    parser.add_argument("--layer", default="stage5", help="for Grad-CAM: stage1 to stage5 (default), or a block")
    parser.add_argument("--point", type=_point, default="left_wing", help="for attention: a point's name, or X,Y")
    parser.add_argument("--type", help="the type to explain (default: the answer)")
    parser.add_argument("--out", type=Path, metavar="PNG", help="default: NAME-explained.png, here")
    add_reading(parser)
    add_device(parser)


def run(args: Namespace) -> None:
    from skyprint.aircraft.explanation import explain
    from skyprint.aircraft.recognizer import Recognizer
    from skyprint.data.files import written_whole
    from skyprint.reports.explanation import explanation_sheet

    recognizer = Recognizer.load(args.model, **use_options(args))
    explanation = explain(recognizer, args.image, args.layer, args.point, args.type)
    out = args.out or Path(f"{args.image.stem}-explained.png")
    with written_whole(out) as partial:
        explanation_sheet(explanation).save(partial, "png")
    print(f"{explanation.answer.type} ({explanation.answer.confidence:.0%}). Picture: {out}")


def _point(text: str) -> str | tuple[float, float]:
    from skyprint.data.points import POINTS

    if text in POINTS:
        return text
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither X,Y nor one of {', '.join(POINTS)}") from None
    return x, y
