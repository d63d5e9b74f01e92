module reno

go 1.19
