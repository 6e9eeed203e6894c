# A fault in a macro names the calling line, and then the macro's.
.macro  fetch (%from)
        lw      $t0, (%from)
.end_macro
        fetch   ($zero)

#> status: 70
#> says: p.s:5\n     5 | fetch
#> says: p.s:3 (inside the macro)
#> says: a small number, not an address
