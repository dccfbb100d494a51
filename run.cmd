@echo off
rem The same as ./run, for Windows.
setlocal
where /q py && (set "HEARSAY_PYTHON=py -3") || (set "HEARSAY_PYTHON=python")
%HEARSAY_PYTHON% "%~dp0run" %*
exit /b %errorlevel%
