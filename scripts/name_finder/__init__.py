"""Training of the name finder in `modelzoo.text.people`. Run `python -m scripts.name_finder.training`."""
