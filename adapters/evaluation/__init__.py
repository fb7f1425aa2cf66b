"""The files of an evaluation: the labelled set, the tasks that go out and the answers that come back."""
