import os
import subprocess
import sys
import tempfile

from behave import given, then, when


def notes(context, *words):
    if "folder" not in context:
        context.folder = tempfile.TemporaryDirectory()
        context.add_cleanup(context.folder.cleanup)
    env = {**os.environ, "NOTES_FILE": f"{context.folder.name}/notes.jsonl"}
    return subprocess.check_output([sys.executable, "-m", "notes", *words], env=env, text=True)


@given('the note "{text}"')
def add_note(context, text):
    notes(context, "add", text)


@when('I run "{command}"')
def run_command(context, command):
    context.output = notes(context, *command.split())


@then("I see")
def see(context):
    assert context.output.strip() == context.text, context.output
