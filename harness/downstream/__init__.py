"""The downstream check: does training on paraphrases help a classifier?

Labelled texts are split once. Each arm adds something to the training texts, a classifier is trained for each size,
arm and seed, and the gains get intervals. `job` is what `paraeval downstream` and `harness.check_downstream` call.
`benchmark` is the fixed form that the leaderboard ranks by.
"""
