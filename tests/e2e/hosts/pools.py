import multiprocessing


def square(number):
    return number * number


if __name__ == "__main__":
    for method in ("fork", "forkserver", "spawn"):
        pool = multiprocessing.get_context(method).Pool(3)
        print(method, sum(pool.map(square, range(1000))), flush=True)
        pool.close()
        pool.join()
