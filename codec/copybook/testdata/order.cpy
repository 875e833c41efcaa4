      * An order, with a field of each kind that GnuCOBOL can write.
       01  ORDER-RECORD.
           05  ORDER-ID            PIC 9(6).
           05  CUSTOMER            PIC X(8).
           05  FILLER              PIC X(2) VALUE '##'.
           05  BRANCH              PIC X(5) JUSTIFIED RIGHT.
           05  STATE               PIC X.
               88  IS-OPEN         VALUES 'A' THRU 'C', 'O'.
           05  ZONED.
               10  TRAILS          PIC S9(5)V99.
               10  LEADS           PIC S9(3) SIGN LEADING.
               10  APART           PIC S9(3)V9 LEADING SEPARATE.
               10  BEHIND          PIC S9(3) TRAILING SEPARATE.
               10  THOUSANDS       PIC 9(3)PPP.
           05  PACKED              USAGE COMP-3.
               10  HUGE            PIC S9(21)V99.
               10  EVEN            PIC 9(4).
               10  TINY            PIC SV9(3).
           05  FLAG                PIC X.
           05  ON-WORD             PIC S9(9) COMP SYNC.
           05  HALF                PIC S9(4) COMP.
           05  LONG                PIC S9(16)V99 BINARY.
           05  MACHINE             PIC 9(4) COMP-5.
           05  RATE                COMP-1.
           05  RATIO               COMP-2.
           05  PRINTED.
               10  DOLLARS         PIC $$$,$$9.99CR.
               10  CHEQUE          PIC **,**9.99.
               10  DELTA           PIC ---9.9.
               10  OWED            PIC ZZ,ZZZ.ZZDB.
           05  DUE                 PIC 9(8).
           05  DUE-PARTS           REDEFINES DUE.
               10  DUE-YEAR        PIC 9(4).
               10  DUE-DAY         PIC X(4).
           05  LINE-COUNT          PIC 9(2) COMP-3.
           05  ORDER-LINE          OCCURS 0 TO 4 TIMES
                                   DEPENDING ON LINE-COUNT.
               10  SKU             PIC X(3).
               10  FILLER          PIC X VALUE '/'.
               10  QUANTITY        PIC S9(3) COMP-3.
