// Exceptions pass through frames with destructors, and calls go through tables.
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

struct Guard {
    int &count;
    ~Guard() { count++; }
};

struct Check {
    virtual ~Check() = default;
    virtual int apply(int value) const = 0;
};

struct Even : Check {
    int apply(int value) const override { return value % 2 ? throw std::domain_error("odd") : value / 2; }
};

static int descend(const Check &check, int value, int depth, int &unwound) {
    Guard guard{unwound};
    return depth ? descend(check, value, depth - 1, unwound) + 1 : check.apply(value);
}

int main() {
    std::unique_ptr<Check> check = std::make_unique<Even>();
    std::map<std::string, int> totals;
    int unwound = 0;
    for (int value = 0; value < 200; value++) {
        try {
            totals["sum"] += descend(*check, value, value % 7, unwound);
            if (value % 50 == 0) totals.at("absent");
        } catch (const std::out_of_range &) {
            totals["range"]++;
        } catch (const std::exception &error) {
            totals[error.what()]++;
        }
    }
    for (const auto &[name, total] : totals) std::cout << name << ' ' << total << '\n';
    std::cout << unwound << ' ' << 1.0 / 3 << std::endl;
}
