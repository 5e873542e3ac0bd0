import re
from pathlib import Path

import typer

from trapcount.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def commands(group):
    for command in group.commands.values():
        yield command
        if hasattr(command, "commands"):
            yield from commands(command)


def test_every_command_and_option_is_documented():
    text = " ".join(page.read_text("utf-8") for page in PAGES)
    for command in commands(typer.main.get_command(app)):
        options = [
            name for option in command.params for name in option.opts if name.startswith("--")
        ]
        assert [word for word in (command.name, *options) if word not in text] == []


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"]\(([\w/.-]+\.md)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
