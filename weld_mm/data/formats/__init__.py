"""One module for each label format.

Each has `label_files(folder)`, the files in a folder that are its own, and `read(folder, files, findings)`,
which yields an `Entry` for each labelled image.
"""
