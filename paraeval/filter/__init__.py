"""The Filter: exact checks, the alignment of sentences, a neural reader, XGBoost's trees and the rubric.

`grading.grade` is the path of a pair.
"""
