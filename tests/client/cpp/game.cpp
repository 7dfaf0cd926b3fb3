// game ADDRESS [judge|player]: a player scores, and a judge ends the game. Alone, it plays both.
#include <crier/crier.hpp>
#include <iostream>

int main(int argc, char **argv)
{
    const std::string_view role = argc > 2 ? argv[2] : "both";
    crierpp::client bus(argc > 1 ? argv[1] : "memory:");
    bool is_over = false;
    auto status = bus.on_status([](const crier_status &now) { std::cerr << now.text << "\n"; });
    auto judge = [&](std::string_view name, int points) {
        std::cout << "score " << name << " " << points << std::endl;
        if (role != "player" && points >= 10)
            bus.dispatch("game/gameover", {name});
    };
    auto scores = bus.subscribe("game/score", judge, CRIER_REPLAY);
    auto ending = bus.subscribe("game/gameover", [&](std::string_view winner) {
        std::cout << "gameover " << winner << std::endl;
        is_over = true;
    });
    if (role != "judge")
        bus.cache("game/score", {"ann", 12}, std::chrono::seconds(60), CRIER_ANNOUNCE);

    crierpp::result last{0};
    while (last && !is_over)
        last = bus.wait(std::chrono::seconds(30));
    if (!last)
        std::cerr << last.text() << "\n";
    return is_over ? 0 : 1;
}
