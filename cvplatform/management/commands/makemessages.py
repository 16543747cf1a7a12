from django.core.management.commands import makemessages


class Command(makemessages.Command):
    """Also extracts each `Message(code, text)`, with the code as its context."""

    xgettext_options = [*makemessages.Command.xgettext_options, "--keyword=Message:1c,2"]
