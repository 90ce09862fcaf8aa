"""What the demos are made of: a `Stage` that runs real processes, and a `Narrator`.

To add a demo, put its agents in a folder of `agents/`, and add a module to `commands/`:

    from blackboard.cli.commands.demo import demo_command

    @demo_command
    async def leads(stage: Stage) -> None:
        '''A workflow that is killed, resumes, and sends nothing twice.'''
        await stage.start_agents("leads/workflow.py")
        stage.narrator.say("demo", "The workflow is running.")

`blackboard demo leads` then runs it against a fresh server, and stops all that it started.
"""
