"""From a request to a task, and from a candidate to a result: read, find quotes, edit, check fields, report."""
