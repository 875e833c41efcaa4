      * One part in stock: 24 bytes of EBCDIC, binary and packed digits.
       01  PART.
           05  PART-NO     PIC X(6).
           05  PART-NAME   PIC X(12).
           05  QUANTITY    PIC 9(4)     COMP.
           05  PRICE       PIC S9(5)V99 COMP-3.
