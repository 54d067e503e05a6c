"""Log-odds that a phrase hits a new text, written by scripts/fit_keywords.py."""

RIGHT = {
    "intercept": -4.85,
    "right_share": 2.62,
    "hits_right": 0.75,
    "is_borrowed": 0.11,
    "wrong_share": 0.45,
    "mentions": 0.33,
    "in_code": 0.52,
    "in_gist": 0.87,
    "in_keywords": 0.67,
    "is_offered": 0.57,
    "on_subject": 0.11,
    "elsewhere": -0.07,
    "plain_word": -0.05,
    "several_words": -0.31,
    "length": -0.23,
}
"""A text in which the lesson should fire."""

WRONG = {
    "intercept": -6.26,
    "right_share": -0.01,
    "hits_right": 0.31,
    "is_borrowed": 0.41,
    "wrong_share": 0.99,
    "mentions": 0.03,
    "in_code": 0.10,
    "in_gist": 0.08,
    "in_keywords": 0.04,
    "is_offered": 0.16,
    "on_subject": -0.02,
    "elsewhere": 0.31,
    "plain_word": 0.27,
    "several_words": -0.18,
    "length": -0.58,
}
"""A text in which it should not."""
