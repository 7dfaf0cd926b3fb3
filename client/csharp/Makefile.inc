# make check-csharp     runs the C# client's formatter, analysers, tests and scenarios
# make bench-csharp     measures its garbage and the cost of a poll
# make package-csharp   builds its NuGet package
EXTRA_DIST += \
	client/csharp/.editorconfig client/csharp/Crier.csproj client/csharp/Directory.Build.props \
	client/csharp/README.md client/csharp/nuget.config client/csharp/package \
	client/csharp/write-meta-files \
	tests/client/csharp/Directory.Build.props tests/client/csharp/all.proj \
	tests/client/csharp/run tests/client/csharp/runtimeconfig.json \
	tests/client/csharp/test_packages.py tests/client/csharp/bench tests/client/csharp/driver \
	tests/client/csharp/unit tests/client/csharp/unity

.PHONY: check-csharp bench-csharp package-csharp clean-csharp
check-csharp: broker/crierd$(EXEEXT) client/patrol/crier-patrol$(EXEEXT)
	@$(srcdir)/tests/client/csharp/run check
bench-csharp: broker/crierd$(EXEEXT)
	@$(srcdir)/tests/client/csharp/run bench
package-csharp:
	@$(srcdir)/tests/client/csharp/run package

clean-local: clean-csharp
clean-csharp:
	rm -rf client/csharp/bin client/csharp/home client/csharp/obj client/csharp/nuget \
		client/csharp/TestResult.xml
