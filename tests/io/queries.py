from tsinsight.io.options import Context, ReadOptions
from tsinsight.io.reading import read_content


def read_queries(path, length=None, **options):
    """As the commands that need no labels read a file."""
    content = read_content(path, ReadOptions(**options), Context(needs_labels=False, length=length))
    return content.X, content.y
