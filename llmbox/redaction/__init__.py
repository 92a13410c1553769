"""Keeps credentials and personal data out of what is sent to a model, or stored.

redact        To replace each sensitive value with its placeholder. `Redactor` does it.
placeholder   A word such as EMAIL_7f3a9c2d, which is always the same for one value.
restore       To put the real value back: in the model's script, and in its answer.
vault         The session's placeholders and their values, which are only ever in memory.
mask          To replace a credential that llmbox itself was given, such as a --secret, for good.
              Even the person's own view is masked.

`credentials`, `private_keys`, `nested`, `columns` and `personal` hold the rules that find values.
Each starts from a cheap landmark, such as "@", and does a bounded amount of work there or consumes
what it reads. So time grows in step with the text. Patterns are compiled at first use, to keep
start-up quick.
"""
