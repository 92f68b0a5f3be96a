"""The classic level-wise algorithms, over shared candidate generation and counting.

Itemsets of one length are a matrix of int32 item codes: each row ascending, and the rows in
lexicographic order.
"""
