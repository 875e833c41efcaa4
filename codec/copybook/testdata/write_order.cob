      * Writes one order to standard output. The tests hold its value.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. WRITE-ORDER.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       COPY "order.cpy".
       PROCEDURE DIVISION.
           MOVE SPACES TO ORDER-RECORD(1:64)
           MOVE 2 TO LINE-COUNT
           INITIALIZE ORDER-RECORD WITH FILLER ALL TO VALUE
           MOVE 4812 TO ORDER-ID
           MOVE "Miller" TO CUSTOMER
           MOVE "NW" TO BRANCH
           SET IS-OPEN TO TRUE
           MOVE -123.40 TO TRAILS
           MOVE 705 TO LEADS
           MOVE -1.5 TO APART
           MOVE 12 TO BEHIND
           MOVE 45000 TO THOUSANDS
           MOVE -123456789012345678901.23 TO HUGE
           MOVE 1234 TO EVEN
           MOVE 0.123 TO TINY
           MOVE "Y" TO FLAG
           MOVE -70000 TO ON-WORD
           MOVE -2 TO HALF
           MOVE 9007199254740993.01 TO LONG
           MOVE 65000 TO MACHINE
           MOVE 1.5 TO RATE
           MOVE -1024.125 TO RATIO
           MOVE -1234.5 TO DOLLARS
           MOVE 12.05 TO CHEQUE
           MOVE -7.5 TO DELTA
           MOVE -0.05 TO OWED
           MOVE 20270131 TO DUE
           MOVE "A1" TO SKU(1)
           MOVE 3 TO QUANTITY(1)
           MOVE "B22" TO SKU(2)
           MOVE -40 TO QUANTITY(2)
           DISPLAY ORDER-RECORD WITH NO ADVANCING
           STOP RUN.
