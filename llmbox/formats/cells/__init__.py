"""What a column of text means: the type that a person would see in it.

figure   A cell that is a number, however it is written: 1200.5, "1.200,50 €" or "(3 kg)".
shape    A cell with each digit as 9. Cells of one shape say the same, so one stands for them all.

`fs.rows`, SQL and the preview all decide by `columns.Column`, so they agree.
"""
