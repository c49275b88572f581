"""A model is a term with holes. This package fits one to data, and finds its shortest program."""
