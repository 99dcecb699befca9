from skyprint.cli.arguments import Commands

COMMANDS = ("fit", "validate", "test")


def register(commands: Commands) -> None:
    """Only for the list of commands: LightningCLI parses these itself."""
    for name in COMMANDS:
        commands.add_parser(name, help=f"LightningCLI's {name}, on any config")


def run(arguments: list[str]) -> None:
    from skyprint.training.lightning_cli import SkyprintCLI

    cli = SkyprintCLI(arguments)
    folder = cli.trainer.log_dir  # a collective: every rank must ask
    if cli.trainer.is_global_zero:
        print(f"Run folder: {folder}")
