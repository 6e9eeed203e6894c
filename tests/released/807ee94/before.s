        .globl  name, pair
        .data
pair:   .space  12
name:   .asciiz "greeting.txt"
