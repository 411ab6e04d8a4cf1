"""From files on disk to a checked list of utterances, and from an utterance to its samples."""
