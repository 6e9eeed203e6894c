main:   j       mian
