"""Log-odds that a phrase hits a new text, written by scripts/fit_keywords.py."""

RIGHT = {
    "intercept": -5.04,
    "right_share": 2.67,
    "hits_right": 0.74,
    "wrong_share": 0.43,
    "mentions": 0.33,
    "in_code": 0.51,
    "in_gist": 0.86,
    "in_keywords": 0.69,
    "is_offered": 0.62,
    "length": -0.27,
}
"""A text in which the lesson should fire."""

WRONG = {
    "intercept": -6.23,
    "hits_right": 0.34,
    "wrong_share": 1.09,
    "elsewhere": 0.27,
    "plain_word": 0.36,
    "length": -0.49,
}
"""A text in which it should not."""
