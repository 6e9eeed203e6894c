# gcc's output as Compiler Explorer shows it, with its delay slots filled and no directives.
$LC0:
        .ascii  "%d\012\000"
main:
        addiu   $sp,$sp,-32
        lui     $4,%hi($LC0)
        addiu   $4,$4,%lo($LC0)
        sw      $31,28($sp)
        jal     printf
        li      $5,42

        lw      $31,28($sp)
        move    $2,$0
        jr      $31
        addiu   $sp,$sp,32

#> output: 42\n
