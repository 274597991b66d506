"""One module for each format, imported only when it is used. Each has

    read(path, report)                      a context manager that gives the file's `Node`
    write(tree, path, report, **options)    creates the file, unless the format is only read

and a row in `eindb._converters.table`.
"""
