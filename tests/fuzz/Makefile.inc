AUTOMAKE_OPTIONS = -Wno-override
ARFLAGS = cr
