"""Pictures of data and laws. Only `files` may be imported without loading matplotlib."""
