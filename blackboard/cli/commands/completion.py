"""`blackboard completion`."""

import click

from blackboard.cli.decorators import Target, command


@command(shared=())
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(target: Target, shell: str) -> None:
    """Print a shell's completion script.

    \b
    bash, in ~/.bashrc:  eval "$(blackboard completion bash)"
    zsh, in ~/.zshrc:    eval "$(blackboard completion zsh)"
    fish, once:          blackboard completion fish > ~/.config/fish/completions/blackboard.fish
    """
    from click.shell_completion import shell_complete

    root = click.get_current_context().find_root().command
    shell_complete(root, {}, "blackboard", "_BLACKBOARD_COMPLETE", f"{shell}_source")
