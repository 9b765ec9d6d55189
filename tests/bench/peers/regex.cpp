// A job for the compiler: about two and a half million allocations in clang++ -O1.
#include <iostream>
#include <map>
#include <regex>

int main(int, char **argv)
{
    const std::regex pattern(argv[1]);
    std::map<std::string, int> counts;
    std::smatch match;
    for (std::string line; std::getline(std::cin, line);) {
        if (std::regex_search(line, match, pattern))
            counts[std::regex_replace(line, pattern, "x")]++;
    }
    std::cout << counts.size() << '\n';
}
