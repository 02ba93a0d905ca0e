"""Human evaluation, the work of `paraeval rate`.

`schemes` says what raters are asked, `study` draws a blind sample and stores its key, and `merge` reads the raters'
files and sums them up.
"""
