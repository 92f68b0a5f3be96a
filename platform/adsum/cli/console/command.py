"""The command, which loads the console only when it is run."""

from adsum.cli.options import Speaker


def console(name: Speaker = None) -> None:
    """Talk to agents in ACL or a short form, as an agent of your own."""
    import asyncio

    from adsum.cli.console.terminal import run

    asyncio.run(run(name))
