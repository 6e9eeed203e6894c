# A fault in a macro names the calling line, and then the macro's.
.macro  fetch (%from)
        lw      $t0, (%from)
.end_macro
        fetch   ($zero)

#> fault: is not the program's memory
#> line: 5
#> says: @:5\n     5 | fetch
#> says: @:3 (inside the macro)
