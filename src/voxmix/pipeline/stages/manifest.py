"""List every utterance, in batches."""

from typing import Any

from voxmix.corpus.batches import list_batches
from voxmix.files import write_documents, write_json


def run(listing: dict[str, Any], manifest: str, index: str) -> None:
    batches = list_batches(**listing)
    write_documents(manifest, {name: each.utterances for name, each in batches.items()})
    sizes = {name: each._replace(utterances=[])._asdict() for name, each in batches.items()}
    write_json(index, sizes)
    print(f"Listed {sum(len(each.utterances) for each in batches.values())} utterances.")
