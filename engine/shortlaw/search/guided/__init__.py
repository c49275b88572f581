"""The guided lane: it fits structures as real numbers, shortens their constants, and edits the best."""
