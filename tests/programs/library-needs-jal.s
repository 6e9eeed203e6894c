# A forgotten label is still an error, even though the C library has a function of that name.
main:	j	exit

#> rejected: `exit` is not defined
#> line: 2
