"""What every other package shares: the models, errors, trees of files, digests and the store. Internal.

`codegenie.eval` exports the part of this that is public.
"""
