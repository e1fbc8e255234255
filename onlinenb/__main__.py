from onlinenb.cli import main

main()
