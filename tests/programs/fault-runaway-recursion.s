# Runaway recursion is named, and its calls are folded.
main:   jal     down
down:   addi    $sp, $sp, -4
        sw      $ra, ($sp)
        jal     down

#> options: --stack 64K
#> fault: stack overflow
#> line: 4
#> says: times)
#> says: base case
