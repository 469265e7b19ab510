"""Few-shot examples: in reference/examples/TASK/, each NAME.txt is a document and NAME.json its reply."""

from pathlib import Path

from pydantic import ValidationError

from recon_dagster.core.errors import InputError
from recon_dagster.core.files import write_whole
from recon_dagster.llm.tasks import Example, S, Task


def examples_pattern(task: Task[S]) -> str:
    """List it among a workflow's reference files, so that adding an example starts a comparison."""
    return f"examples/{task.name}/*"


def load_examples(reference: Path, task: Task[S]) -> list[Example]:
    examples = []
    for document in sorted(reference.glob(f"{examples_pattern(task)}.txt")):
        reply = document.with_suffix(".json")
        name = reply.relative_to(reference).as_posix()
        try:
            shaped = task.shape.model_validate_json(reply.read_text("utf-8-sig"))
            examples.append(Example(document.read_text("utf-8-sig"), shaped))
        except FileNotFoundError as error:
            raise InputError(name, "there is no such file", cure="Give each .txt its .json.") from error
        except UnicodeDecodeError as error:
            raise InputError(name, "it or its .txt is not UTF-8", cure="Save both as UTF-8.") from error
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InputError(name, fault["msg"], place=place, cure="Follow another example.") from error
    return examples


def save_example(reference: Path, task: Task[S], name: str, document: str, reply: S) -> Path:
    """`name` must be safe as a file name, as a slug is."""
    folder = reference / "examples" / task.name
    # The reply goes first, since a document without one is an error.
    write_whole(folder / f"{name}.json", f"{reply.model_dump_json(indent=2)}\n".encode())
    write_whole(folder / f"{name}.txt", document.encode())
    return folder / f"{name}.txt"
